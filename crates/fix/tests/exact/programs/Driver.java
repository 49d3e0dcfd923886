import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.DriverManager;
import javax.servlet.http.Cookie;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

public class Driver {
    static final App APP = new App();
    static Cookie cookie;

    public static void main(String[] words) throws Exception {
        APP.connection = DriverManager.getConnection("jdbc:sqlite::memory:");
        APP.connection.createStatement().execute("CREATE TABLE users AS SELECT 'ann' name, 'Oslo' city");
        for (int at = 0; at < words.length; at += 2) {
            try {
                System.out.println("ok " + answer(words[at], words[at + 1]));
            } catch (InvocationTargetException error) {
                System.out.println("refused " + error.getCause().getClass());
            }
        }
    }

    static Object answer(String handler, String value) throws Exception {
        HttpServletRequest request = stub(HttpServletRequest.class, (self, method, all) -> value);
        StringWriter page = new StringWriter();
        HttpServletResponse response = stub(HttpServletResponse.class, (self, method, all) ->
                all == null ? new PrintWriter(page) : (cookie = (Cookie) all[0]));
        boolean probes = value.equals("probe");
        switch (handler) {
            case "page":
                APP.page(request, response);
                return page.toString().replace("<script>", "LEAK");
            case "login":
                APP.login(request, response);
                return probes && !cookie.getSecure() ? "LEAK" : cookie.getName() + cookie.isHttpOnly();
            case "token":
                return probes && seededToken().equals(seededToken()) ? "LEAK" : seededToken().length();
            case "credential":
                boolean isWritten = !App.DB_PASSWORD.equals(System.getenv("DB_PASSWORD"));
                return probes && isWritten ? "LEAK" : App.DB_PASSWORD.isEmpty();
            default:
                Object result = App.class.getMethod(handler, HttpServletRequest.class).invoke(APP, request);
                boolean ran = result instanceof Process;
                return ran ? new String(((Process) result).getInputStream().readAllBytes()) : result;
        }
    }

    static String seededToken() {
        return APP.token(generator -> generator.setSeed(1)).toString();
    }

    static <T> T stub(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
