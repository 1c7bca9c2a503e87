//! Lets a test call the Rust SDK. ../../support/drivers.js describes the calls.

use nacos_sdk::api::config::{ConfigChangeListener, ConfigResponse, ConfigService, ConfigServiceBuilder};
use nacos_sdk::api::error::Error;
use nacos_sdk::api::naming::{NamingChangeEvent, NamingEventListener, NamingService, NamingServiceBuilder};
use nacos_sdk::api::props::ClientProps;
use serde_json::{Value, from_value, json};
use std::{collections::HashMap, sync::Arc};

type Clients = HashMap<String, (NamingService, ConfigService)>;

struct Listener(String);

impl NamingEventListener for Listener {
    fn event(&self, event: Arc<NamingChangeEvent>) {
        let instances = event.instances.clone().unwrap_or_default();
        println!("{}", json!({ "listener": self.0, "event": { "instances": instances } }));
    }
}

impl ConfigChangeListener for Listener {
    fn notify(&self, config: ConfigResponse) {
        println!("{}", json!({ "listener": self.0, "event": config.content() }));
    }
}

#[tokio::main]
async fn main() {
    let mut clients = Clients::new();
    for line in std::io::stdin().lines() {
        let call: Value = serde_json::from_str(&line.unwrap()).unwrap();
        match answer(&mut clients, &call).await {
            Ok(result) => println!("{}", json!({ "id": call["id"], "result": result })),
            Err(error) => println!("{}", json!({ "id": call["id"], "error": error.to_string() })),
        }
    }
}

async fn answer(clients: &mut Clients, call: &Value) -> Result<Value, Box<dyn std::error::Error>> {
    let (target, method, args) = (call["target"].as_str().unwrap(), call["method"].as_str().unwrap(), &call["args"]);
    let text = |field: &str| args[field].as_str().unwrap_or_default().to_owned();
    if method == "open" {
        let props = ClientProps::new()
            .env_first(false)
            .server_addr(from_value::<Vec<String>>(args["servers"].clone())?.join(","))
            .namespace(text("namespace"))
            .auth_username(text("username"))
            .auth_password(text("password"))
            .cache_dir(target)
            .naming_push_empty_protection(false);
        let mut naming = NamingServiceBuilder::new(props.clone());
        let mut config = ConfigServiceBuilder::new(props);
        if args["username"].is_string() {
            naming = naming.enable_auth_plugin_http();
            config = config.enable_auth_plugin_http();
        }
        clients.insert(target.into(), (naming.build().await?, config.build().await?));
        return Ok(Value::Null);
    }

    let (naming, config) = &clients[target];
    let (name, group) = (text("name"), text("group"));
    let listener = Arc::new(Listener(text("listener")));
    let instance = || from_value(args["instance"].clone());
    Ok(match method {
        "register" => naming.register_instance(name, Some(group), instance()?).await.map(|()| json!(true))?,
        "batch" => {
            let instances = from_value(args["instances"].clone())?;
            naming.batch_register_instance(name, Some(group), instances).await.map(|()| json!(true))?
        }
        "deregister" => naming.deregister_instance(name, Some(group), instance()?).await.map(|()| json!(true))?,
        "query" => json!(naming.get_all_instances(name, Some(group), vec![], false).await?),
        "services" => json!(naming.get_service_list(1, 10, Some(group)).await?.0),
        "subscribe" => json!(naming.subscribe(name, Some(group), vec![], listener).await?),
        "get" => match config.get_config(name, group).await {
            Err(Error::ConfigNotFound(_)) => json!(""),
            found => json!(found?.content()),
        },
        "publish" if args["casMd5"].is_string() => {
            json!(config.publish_config_cas(name, group, text("content"), None, text("casMd5")).await?)
        }
        "publish" => json!(config.publish_config(name, group, text("content"), None).await?),
        "remove" => json!(config.remove_config(name, group).await?),
        "listen" => json!(config.add_listener(name, group, listener).await?),
        _ => return Err(format!("no such call: {method}").into()),
    })
}
