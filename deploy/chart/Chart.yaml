apiVersion: v2
name: planifest-operator
description: Runs Plan objects with muster
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
