"""Lets a test call the Python SDK's gRPC client."""

import asyncio
import tempfile
import threading

from lines import serve, tell
from v2 import nacos


def params(name, group, instance):
    return dict(instance, service_name=name, group_name=group, cluster_name=instance["clusterName"])


def plain(instances):
    return [instance.model_dump() for instance in instances]


class Client:
    async def open(self, servers, namespace="", username=None, password=None):
        settings = nacos.ClientConfig(",".join(servers), namespace_id=namespace, username=username, password=password)
        settings.cache_dir = tempfile.mkdtemp()
        settings.disable_use_config_cache = True
        settings.update_cache_when_empty = True
        self.naming = await nacos.NacosNamingService.create_naming_service(settings)
        self.config = await nacos.NacosConfigService.create_config_service(settings)
        self.namespace = namespace

    async def register(self, name, group, instance):
        return await self.naming.register_instance(nacos.RegisterInstanceParam(**params(name, group, instance)))

    async def batch(self, name, group, instances):
        each = [params(name, group, instance) for instance in instances]
        return await self.naming.batch_register_instances(
            nacos.BatchRegisterInstanceParam(service_name=name, group_name=group, instances=each)
        )

    async def deregister(self, name, group, instance):
        return await self.naming.deregister_instance(nacos.DeregisterInstanceParam(**params(name, group, instance)))

    async def query(self, name, group):
        wanted = nacos.ListInstanceParam(service_name=name, group_name=group, subscribe=False, healthy_only=None)
        return plain(await self.naming.list_instances(wanted))

    async def services(self, group):
        page = await self.naming.list_services(nacos.ListServiceParam(namespace_id=self.namespace, group_name=group))
        return page.services

    async def subscribe(self, name, group, listener):
        async def changed(instances):
            tell(listener, {"instances": plain(instances)})

        await self.naming.subscribe(
            nacos.SubscribeServiceParam(service_name=name, group_name=group, subscribe_callback=changed)
        )

    async def get(self, name, group):
        return await self.config.get_config(nacos.ConfigParam(data_id=name, group=group))

    async def publish(self, name, group, content, casMd5=""):
        return await self.config.publish_config(
            nacos.ConfigParam(data_id=name, group=group, content=content, cas_md5=casMd5)
        )

    async def remove(self, name, group):
        return await self.config.remove_config(nacos.ConfigParam(data_id=name, group=group))

    async def listen(self, name, group, listener):
        async def changed(_namespace, _group, _data_id, content):
            tell(listener, content)

        await self.config.add_listener(name, group, changed)


loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
serve(Client, lambda call: asyncio.run_coroutine_threadsafe(call, loop).result())
