import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.logging.LogManager;
import org.slf4j.LoggerFactory;

/**
 * Lets a test call the Nacos SDK that is on the class path. It links to no SDK class, so it serves
 * every version. Each line of stdin and stdout is one JSON object:
 *
 * <pre>
 * in   {id, target, method, args, keep?}   target: a kept object's name, or a class for a static call
 * out  {id, result} or {id, error}         with `keep`, the result stays here under that name
 * out  {listener, event}                   the SDK called the argument given as {listener: NAME}
 * </pre>
 */
public final class Driver {
  private record Call(int id, String target, String method, JsonArray args, String keep) {}

  /** Its methods are those of the type that the SDK declared, so only the public API is in reach. */
  private record Target(Class<?> type, Object value) {}

  private record Reply(int id, Object result, String error) {}

  private record Heard(String listener, Object event) {}

  private static final Gson GSON = new Gson();
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);
  private static final Map<String, Target> KEPT = new ConcurrentHashMap<>();
  private static final Map<String, Object> LISTENERS = new ConcurrentHashMap<>();

  public static void main(String[] arguments) throws Exception {
    // Whatever the SDK prints must stay out of the replies.
    System.setOut(System.err);
    // Its gRPC library remarks on connections that close, and throws on its own threads at shutdown.
    LogManager.getLogManager().reset();
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> LoggerFactory.getLogger(Driver.class).warn("Uncaught", failure));
    ExecutorService threads = Executors.newCachedThreadPool();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      Call call = GSON.fromJson(line, Call.class);
      threads.execute(() -> answer(call));
    }
    // The test is gone, and the SDK's threads would keep this process alive.
    Runtime.getRuntime().halt(0);
  }

  private static void answer(Call call) {
    try {
      send(new Reply(call.id(), invoke(call), null));
    } catch (InvocationTargetException thrown) {
      send(new Reply(call.id(), null, withCauses(thrown.getCause())));
    } catch (Throwable failure) {
      send(new Reply(call.id(), null, withCauses(failure)));
    }
  }

  /** Old SDKs keep the server's answer only as the cause of what they throw. */
  private static String withCauses(Throwable failure) {
    return failure + (failure.getCause() == null ? "" : "; caused by " + withCauses(failure.getCause()));
  }

  private static Object invoke(Call call) throws Exception {
    Target target = KEPT.get(call.target());
    if (target == null) target = new Target(Class.forName(call.target()), null);
    Method method = overloadFor(call, target.type());
    Type[] types = method.getGenericParameterTypes();
    Object[] args = new Object[types.length];
    for (int i = 0; i < args.length; i++) {
      JsonElement arg = call.args().get(i);
      args[i] = isListener(arg) ? listener(arg, (Class<?>) types[i]) : GSON.fromJson(arg, types[i]);
    }
    if (call.keep() == null) {
      Object result = method.invoke(target.value(), args);
      return result instanceof Future<?> future ? future.get() : result;
    }
    // Creating two clients at once can fail in 2.5 with "No server list provider found".
    synchronized (Driver.class) {
      KEPT.put(call.keep(), new Target(method.getReturnType(), method.invoke(target.value(), args)));
    }
    return null;
  }

  private static Method overloadFor(Call call, Class<?> type) {
    List<Method> fitting = new ArrayList<>();
    for (Method method : type.getMethods()) {
      Class<?>[] types = method.getParameterTypes();
      boolean fits = method.getName().equals(call.method()) && types.length == call.args().size();
      for (int i = 0; fits && i < types.length; i++) fits = fits(call.args().get(i), types[i]);
      if (fits) fitting.add(method);
    }
    if (fitting.size() == 1) return fitting.get(0);
    throw new IllegalArgumentException(fitting.size() + " methods of " + type.getName() + " fit the call");
  }

  private static boolean fits(JsonElement arg, Class<?> type) {
    if (arg instanceof JsonPrimitive value) {
      if (value.isString()) return type == String.class;
      if (value.isBoolean()) return type == boolean.class;
      return type == int.class || type == long.class;
    }
    if (arg.isJsonArray()) return Collection.class.isAssignableFrom(type);
    return !type.isPrimitive() && type != String.class && type.isInterface() == isListener(arg);
  }

  private static boolean isListener(JsonElement arg) {
    return arg instanceof JsonObject object && object.has("listener");
  }

  /** One object per name, because the SDK removes a listener by identity. */
  private static Object listener(JsonElement arg, Class<?> type) {
    return LISTENERS.computeIfAbsent(
        arg.getAsJsonObject().get("listener").getAsString(),
        name ->
            Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (self, method, args) ->
                    switch (method.getName()) {
                      case "equals" -> self == args[0];
                      case "hashCode" -> name.hashCode();
                      case "toString" -> name;
                      case "getExecutor" -> null;
                      default -> {
                        send(new Heard(name, args[0]));
                        yield null;
                      }
                    }));
  }

  private static void send(Object message) {
    OUT.println(GSON.toJson(message));
  }
}
