apiVersion: v2
name: storage
description: Takes the place of Cinder CSI, whose volumes the lab cannot attach
version: 1.0.0
