apiVersion: v2
name: muster
description: A service registry and configuration server that speaks the Nacos protocols
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
