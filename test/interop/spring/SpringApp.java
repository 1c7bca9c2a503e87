import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;

/** The provider or the consumer, as `spring.application.name` says. Each takes its greeting from a config. */
@Configuration
@EnableAutoConfiguration
public class SpringApp {
  @RestController
  @RefreshScope
  public static class Greeter {
    @Value("${label}")
    private String label;

    @Value("${greeting}")
    private String greeting;

    @GetMapping("/greeting")
    public String greet() {
      return label + " says " + greeting;
    }
  }

  @Bean
  @LoadBalanced
  RestTemplate rest() {
    return new RestTemplate();
  }

  public static void main(String[] arguments) {
    Harness.run(
        () -> {
          ConfigurableApplicationContext context = SpringApplication.run(SpringApp.class, arguments);
          RestTemplate rest = context.getBean(RestTemplate.class);
          Greeter own = context.getBean(Greeter.class);
          return new Harness.App(
              () -> own.greet() + ", " + rest.getForObject("http://provider/greeting", String.class), context::close);
        });
  }
}
