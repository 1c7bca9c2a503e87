"""Lets a test call the Python SDK's HTTP client, which has no batches and no compare-and-set."""

import tempfile

import nacos
from lines import serve, tell
from nacos.listener import SubscribeListener


class Client:
    def open(self, servers, **account):
        self.sdk = nacos.NacosClient(",".join(servers), **account)
        self.sdk.set_options(snapshot_base=tempfile.mkdtemp())

    def register(self, name, group, instance):
        return self.sdk.add_naming_instance(
            name,
            instance["ip"],
            instance["port"],
            instance["clusterName"],
            instance["weight"],
            instance["metadata"],
            ephemeral=instance["ephemeral"],
            group_name=group,
            heartbeat_interval=2,
        )

    def deregister(self, name, group, instance):
        return self.sdk.remove_naming_instance(
            name, instance["ip"], instance["port"], instance["clusterName"], instance["ephemeral"], group
        )

    def query(self, name, group):
        return self.sdk.list_naming_instance(name, group_name=group)["hosts"]

    def subscribe(self, name, group, listener):
        # The SDK polls, and reports one instance at a time. The test is told the list that the SDK then holds.
        def report(*_change):
            held = self.sdk.subscribed_local_manager.get_local_instances(name) or {}
            tell(listener, {"instances": [each.instance for each in held.values()]})

        self.sdk.subscribe(SubscribeListener(report, listener), 0.2, name, group_name=group)
        # By default it stops for good when a node dies during a poll.
        for timer in self.sdk.subscribe_timer_manager.all_timers().values():
            timer.set_ignore_ex(True)
        report()

    def get(self, name, group):
        return self.sdk.get_config(name, group, no_snapshot=True) or ""

    def publish(self, name, group, content):
        return self.sdk.publish_config(name, group, content)

    def remove(self, name, group):
        return self.sdk.remove_config(name, group)

    def listen(self, name, group, listener):
        self.sdk.add_config_watcher(name, group, lambda change: tell(listener, change["content"] or ""))


# The SDK starts a process, which on some systems imports this file again.
if __name__ == "__main__":
    serve(Client)
