import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;
import shop.Wide;

/** A provider or a consumer of the interface `shop.Wide`, which the test generates. Settings are system properties. */
public final class DubboApp {
  public static void main(String[] arguments) {
    boolean provides = System.getProperty("dubbo.application.name").equals("provider");
    Harness.run(() -> new Harness.App(provides ? provide() : consume(), DubboBootstrap.getInstance()::destroy));
  }

  private static Callable<String> provide() {
    String label = System.getProperty("label");
    ServiceConfig<Object> service = new ServiceConfig<>();
    service.setInterface(Wide.class);
    service.setRef(
        Proxy.newProxyInstance(
            DubboApp.class.getClassLoader(),
            new Class<?>[] {Wide.class},
            (self, method, args) ->
                method.getDeclaringClass() == Object.class
                    ? method.invoke(label, args)
                    : label + " ran " + method.getName() + " on " + args[0]));
    DubboBootstrap.getInstance().service(service).start();
    return null;
  }

  /** Calls each method in turn. */
  private static Callable<String> consume() {
    ReferenceConfig<Wide> reference = new ReferenceConfig<>();
    reference.setInterface(Wide.class);
    DubboBootstrap.getInstance().reference(reference).start();
    Method[] methods = Wide.class.getMethods();
    AtomicInteger calls = new AtomicInteger();
    return () -> {
      try {
        return (String) methods[calls.getAndIncrement() % methods.length].invoke(reference.get(), "订单");
      } catch (InvocationTargetException thrown) {
        throw (Exception) thrown.getCause();
      }
    };
  }
}
