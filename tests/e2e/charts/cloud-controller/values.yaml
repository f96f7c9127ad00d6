mountCloudConfig: true
