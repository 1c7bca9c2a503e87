// Lets a test call the Go SDK. ../support/drivers.js describes the calls.
package main

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nacos-group/nacos-sdk-go/v2/clients"
	"github.com/nacos-group/nacos-sdk-go/v2/clients/config_client"
	"github.com/nacos-group/nacos-sdk-go/v2/clients/naming_client"
	"github.com/nacos-group/nacos-sdk-go/v2/common/constant"
	"github.com/nacos-group/nacos-sdk-go/v2/model"
	"github.com/nacos-group/nacos-sdk-go/v2/vo"
)

type arguments struct {
	Servers                       []netip.AddrPort
	Username, Password, Namespace string
	Name, Group, Content, CasMd5  string
	Listener                      string
	Instance                      model.Instance
	Instances                     []model.Instance
}

type call struct {
	Id             int
	Target, Method string
	Args           arguments
}

type client struct {
	naming naming_client.INamingClient
	config config_client.IConfigClient
}

var (
	opened  = map[string]client{}
	out     = json.NewEncoder(os.Stdout)
	outLock sync.Mutex
)

func main() {
	// Whatever the SDK prints must stay out of the replies.
	os.Stdout = os.Stderr
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var next call
		if err := in.Decode(&next); err != nil {
			panic(err)
		}
		if result, err := answer(next); err != nil {
			send(map[string]any{"id": next.Id, "error": err.Error()})
		} else {
			send(map[string]any{"id": next.Id, "result": result})
		}
	}
}

func answer(next call) (any, error) {
	args := next.Args
	naming, config := opened[next.Target].naming, opened[next.Target].config
	tell := func(event any) { send(map[string]any{"listener": args.Listener, "event": event}) }
	configParam := vo.ConfigParam{DataId: args.Name, Group: args.Group, Content: args.Content, CasMd5: args.CasMd5}

	switch next.Method {
	case "open":
		return nil, open(next.Target, args)
	case "register":
		return naming.RegisterInstance(registration(args, args.Instance))
	case "batch":
		batch := vo.BatchRegisterInstanceParam{ServiceName: args.Name, GroupName: args.Group}
		for _, instance := range args.Instances {
			batch.Instances = append(batch.Instances, registration(args, instance))
		}
		return naming.BatchRegisterInstance(batch)
	case "deregister":
		return naming.DeregisterInstance(vo.DeregisterInstanceParam{
			ServiceName: args.Name, GroupName: args.Group, Ip: args.Instance.Ip, Port: args.Instance.Port,
			Cluster: args.Instance.ClusterName, Ephemeral: args.Instance.Ephemeral,
		})
	case "query":
		return naming.SelectAllInstances(vo.SelectAllInstancesParam{ServiceName: args.Name, GroupName: args.Group})
	case "services":
		page, err := naming.GetAllServicesInfo(vo.GetAllServiceInfoParam{GroupName: args.Group, PageNo: 1, PageSize: 10})
		return page.Doms, err
	case "subscribe":
		return nil, naming.Subscribe(&vo.SubscribeParam{
			ServiceName: args.Name, GroupName: args.Group,
			SubscribeCallback: func(instances []model.Instance, _ error) {
				tell(map[string]any{"instances": append([]model.Instance{}, instances...)})
			},
		})
	case "get":
		// The SDK sends five queries of a config in a second, its listeners' included, and refuses more unsent.
		for {
			content, err := config.GetConfig(configParam)
			if err == nil || !strings.Contains(err.Error(), "ConfigQueryRequest is limited") {
				return content, err
			}
			time.Sleep(200 * time.Millisecond)
		}
	case "publish":
		return config.PublishConfig(configParam)
	case "remove":
		return config.DeleteConfig(configParam)
	case "listen":
		configParam.OnChange = func(_, _, _, content string) { tell(content) }
		return nil, config.ListenConfig(configParam)
	}
	return nil, fmt.Errorf("no such call: %s", next.Method)
}

func open(target string, args arguments) error {
	param := vo.NacosClientParam{ClientConfig: &constant.ClientConfig{
		Username: args.Username, Password: args.Password, NamespaceId: args.Namespace,
		CacheDir: target, LogDir: "logs", DisableUseSnapShot: true, UpdateCacheWhenEmpty: true,
	}}
	for _, server := range args.Servers {
		param.ServerConfigs = append(param.ServerConfigs, *constant.NewServerConfig(server.Addr().String(), uint64(server.Port())))
	}
	naming, err := clients.NewNamingClient(param)
	if err != nil {
		return err
	}
	config, err := clients.NewConfigClient(param)
	opened[target] = client{naming, config}
	return err
}

func registration(args arguments, instance model.Instance) vo.RegisterInstanceParam {
	return vo.RegisterInstanceParam{
		ServiceName: args.Name, GroupName: args.Group, Ip: instance.Ip, Port: instance.Port,
		Weight: instance.Weight, ClusterName: instance.ClusterName, Metadata: instance.Metadata,
		Ephemeral: instance.Ephemeral, Enable: true, Healthy: true,
	}
}

func send(message any) {
	outLock.Lock()
	defer outLock.Unlock()
	if err := out.Encode(message); err != nil {
		panic(err)
	}
}
