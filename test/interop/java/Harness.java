import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Lets a test watch an application. Each line of stdin and stdout is one JSON object:
 *
 * <pre>
 * in   {id, method, listener?}   answered once the application has started
 * out  {listener, event}         {answer} or {failure}, for each call that a consumer makes from then on
 * </pre>
 */
final class Harness {
  private static final int PAUSE_MS = 20;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  /** `call` is what a consumer does. `stop` runs when stdin ends. */
  record App(Callable<String> call, Runnable stop) {}

  static void run(Callable<App> start) {
    // Whatever the application prints must stay out of the replies.
    System.setOut(System.err);
    try {
      App app = start.call();
      ScheduledExecutorService caller = Executors.newSingleThreadScheduledExecutor();
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line; (line = in.readLine()) != null; ) {
        JsonNode request = JSON.readTree(line);
        if (request.get("listener") instanceof TextNode listener) {
          Runnable report = () -> send(Map.of("listener", listener, "event", outcomeOf(app.call())));
          caller.scheduleWithFixedDelay(report, 0, PAUSE_MS, MILLISECONDS);
        }
        send(Map.of("id", request.get("id")));
      }
      caller.shutdown();
      caller.awaitTermination(1, MINUTES);
      // Left to the JVM's exit, the SDK's shutdown hook would race the application's and cut its grace period short.
      app.stop().run();
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static Map<String, String> outcomeOf(Callable<String> call) {
    try {
      return Map.of("answer", call.call());
    } catch (Exception failure) {
      return Map.of("failure", failure.toString());
    }
  }

  private static void send(Object message) {
    OUT.println(JSON.valueToTree(message).toString());
  }
}
