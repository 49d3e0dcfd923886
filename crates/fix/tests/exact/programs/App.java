import java.io.File;
import java.io.FileInputStream;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Random;
import java.util.function.Consumer;
import javax.servlet.http.Cookie;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import javax.xml.parsers.DocumentBuilderFactory;
import org.xml.sax.InputSource;
import org.yaml.snakeyaml.Yaml;

/** Flawed handlers, one for each fixer. */
public class App {
    static final String DB_PASSWORD = "h7Kq-vn29-Tz4w";
    Connection connection;

    public Object user(HttpServletRequest request) throws Exception {
        try (Statement statement = connection.createStatement()) {
            String name = request.getParameter("q");
            String sql = "SELECT city FROM users WHERE name = '" + name + "'";
            ResultSet rows = statement.executeQuery(sql);
            return rows.next() ? rows.getString(1) : "";
        }
    }

    public Object search(HttpServletRequest request) throws Exception {
        String sql = String.format("SELECT city FROM users WHERE name LIKE '%%%s%%'", request.getParameter("q"));
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            ResultSet rows = statement.executeQuery();
            return rows.next() ? rows.getString(1) : "";
        }
    }

    public Object greet(HttpServletRequest request) throws Exception {
        return new ProcessBuilder("sh", "-c", "printf '%s, ' hello " + request.getParameter("q")).start();
    }

    public Object show(HttpServletRequest request) throws Exception {
        return Runtime.getRuntime().exec("cat " + request.getParameter("q"));
    }

    public Object download(HttpServletRequest request) throws Exception {
        File file = new File("files", request.getParameter("q"));
        return new String(new FileInputStream(file).readAllBytes());
    }

    public Object parse(HttpServletRequest request) throws Exception {
        DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
        InputSource source = new InputSource(new StringReader(request.getParameter("q")));
        return factory.newDocumentBuilder().parse(source).getDocumentElement().getTextContent();
    }

    public Object load(HttpServletRequest request) {
        return new Yaml().load(request.getParameter("q"));
    }

    public void page(HttpServletRequest request, HttpServletResponse response) throws Exception {
        response.getWriter().print("<p>Hello, " + request.getParameter("q") + "</p>");
    }

    public Object token(Consumer<Random> observer) {
        Random generator = new Random();
        observer.accept(generator);
        int resetToken = generator.nextInt(900_000_000);
        return 100_000_000 + resetToken;
    }

    public void login(HttpServletRequest request, HttpServletResponse response) {
        Cookie cookie = new Cookie("session_id", "1");
        cookie.setHttpOnly(true);
        response.addCookie(cookie);
    }
}
