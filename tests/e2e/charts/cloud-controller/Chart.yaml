apiVersion: v2
name: cloud-controller
description: Makes the lab's stand-in for a cloud controller initialize each node
version: 1.0.0
