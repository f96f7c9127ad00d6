apiVersion: v2
name: cni
description: Makes the lab's stand-in for a CNI configure each node
version: 1.0.0
