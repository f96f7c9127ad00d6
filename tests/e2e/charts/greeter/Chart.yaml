apiVersion: v2
name: greeter
description: Runs an image whose tag is the chart's version, so an upgrade needs a new image
version: 1.0.0
