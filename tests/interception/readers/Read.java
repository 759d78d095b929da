import java.io.File;
import java.io.FileInputStream;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints a file's size and bytes: Read HOW FILE. */
public class Read {
    public static void main(String[] words) throws Exception {
        String path = words[1];
        if (words[0].equals("stream")) {
            print(new File(path).length(), new FileInputStream(path).readAllBytes());
        } else if (words[0].equals("nio")) {
            print(Files.size(Path.of(path)), Files.readAllBytes(Path.of(path)));
        } else {
            URLConnection resource = Read.class.getResource("/" + path).openConnection();
            print(resource.getContentLengthLong(), resource.getInputStream().readAllBytes());
        }
    }

    private static void print(long size, byte[] bytes) {
        System.out.print(size);
        System.out.print(' ');
        System.out.print(new String(bytes));
    }
}
