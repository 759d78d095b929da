package shop;

import java.nio.file.Files;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.springframework.context.annotation.Import;
import org.springframework.web.context.support.AnnotationConfigWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

/** Serves the API under /api, from the first time that its address is asked for. */
@EnableWebMvc
@Import(Users.class)
public class Server {
    private static Tomcat tomcat;

    public static String url() throws Exception {
        if (tomcat == null) {
            AnnotationConfigWebApplicationContext application = new AnnotationConfigWebApplicationContext();
            application.register(Server.class);
            tomcat = new Tomcat();
            tomcat.setBaseDir(Files.createTempDirectory("tomcat").toString());
            tomcat.setPort(0);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            Context context = tomcat.addContext("/api", null);
            Tomcat.addServlet(context, "spring", new DispatcherServlet(application)).setAsyncSupported(true);
            context.addServletMappingDecoded("/", "spring");
            tomcat.start();
        }
        return "http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/api";
    }
}
