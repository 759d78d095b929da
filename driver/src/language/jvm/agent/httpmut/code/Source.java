package httpmut.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Json;
import httpmut.rewriting.ClassFile;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of the user's source files. */
public final class Source {
    private static final Pattern PACKAGE = Pattern.compile("(?m)^\\s*package\\s+([\\w.`]+)");
    private static final Map<String, List<Source>> BY_FILE_NAME = new HashMap<>();
    private static final Map<String, Optional<Source>> BY_CLASS = new ConcurrentHashMap<>();
    /** The folder that has {@code files.json}. */
    public static File settingsFolder;
    private static File workingFolder;
    private static Pattern testPath;

    /** The path from the working folder. */
    public final String path;
    private Boolean isTest;
    private String text;
    private String[] lines;

    private Source(String path) {
        this.path = path;
    }

    /** Null for a class of a library. */
    public static Source of(Class<?> type) {
        return BY_CLASS.computeIfAbsent(type.getName(), name -> Optional.ofNullable(find(type))).orElse(null);
    }

    private static synchronized Source find(Class<?> type) {
        ClassFile file = type.getClassLoader() == null || type.getName().startsWith("httpmut.") ? null : ClassFile.of(type);
        if (file == null) {
            return null;
        }
        try {
            readSettings();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        String name = file.sourceFile() != null ? file.sourceFile() : type.getName().replaceAll(".*\\.|\\$.*", "") + ".java";
        List<Source> fitting = new ArrayList<>(BY_FILE_NAME.getOrDefault(name, List.of()));
        fitting.removeIf(source -> !source.isIn(type.getPackageName()));
        // Of two modules with such a file, the one that the JVM runs in is meant.
        String module = System.getProperty("user.dir");
        return fitting.stream().filter(source -> new File(workingFolder, source.path).toPath().startsWith(module))
            .findFirst().orElse(fitting.isEmpty() ? null : fitting.get(0));
    }

    @SuppressWarnings("unchecked")
    private static void readSettings() throws IOException {
        if (testPath == null) {
            Map<String, Object> files = Json.read(new File(settingsFolder, "files.json"));
            workingFolder = new File((String) files.get("working_folder"));
            testPath = Pattern.compile((String) files.get("test_path"));
            for (String path : (List<String>) files.get("source_files")) {
                BY_FILE_NAME.computeIfAbsent(new File(path).getName(), name -> new ArrayList<>()).add(new Source(path));
            }
        }
    }

    /** The path of any file from the working folder. */
    public static synchronized String pathOf(File file) throws IOException {
        readSettings();
        return workingFolder.toPath().relativize(file.getCanonicalFile().toPath()).toString();
    }

    private boolean isIn(String packageName) {
        Matcher stated = PACKAGE.matcher(text());
        return (stated.find() ? stated.group(1).replace("`", "") : "").equals(packageName);
    }

    public boolean isTest() {
        isTest = isTest != null ? isTest : testPath.matcher(path).find();
        return isTest;
    }

    public synchronized String text() {
        try {
            text = text != null ? text : new String(Files.readAllBytes(new File(workingFolder, path).toPath()), UTF_8);
        } catch (IOException unreadable) {
            text = "";
        }
        return text;
    }

    /** Null if the file has no such line. */
    synchronized String line(int number) {
        lines = lines != null ? lines : text().split("\r?\n", -1);
        return number >= 1 && number <= lines.length ? lines[number - 1] : null;
    }
}
