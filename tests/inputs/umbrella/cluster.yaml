# An umbrella chart's values, with the credentials among them.
openstack-cluster:
  kubernetesVersion: 1.34.3
  machineImage: node-1.34.3
  controlPlane: {machineFlavor: c2.r4, machineCount: 1}
  nodeGroups:
    - {name: md-0, machineFlavor: c4.r8, machineCount: 1}
  apiServer: {enableLoadBalancer: false}
  etcd:
    blockDevice: {size: 5, type: Local}
  clusterNetworking:
    internalNetwork:
      dnsNameservers: [192.0.2.53]

  cloudName: production
  clouds:
    staging:
      auth: {auth_url: "https://staging.example.org:5000"}
    production:
      auth_type: v3applicationcredential
      auth:
        auth_url: https://keystone.example.org:5000
        application_credential_id: 0089123
        application_credential_secret: fake-umbrella-secret
  cloudCACert: |
    -----BEGIN CERTIFICATE-----
    MIIBhjCCAS2gAwIBAgIUHaMnaT3xPa6HbFbynNvkbAF08fAwCgYIKoZIzj0EAwIw
    GTEXMBUGA1UEAwwORXhhbXBsZSBSb290IEIwHhcNMjYxMjI1MDcyNjIzWhcNNDYx
    MjIwMDcyNjIzWjAZMRcwFQYDVQQDDA5FeGFtcGxlIFJvb3QgQjBZMBMGByqGSM49
    AgEGCCqGSM49AwEHA0IABAtU1D6iniTiiwfKQbeU/4CloG9syNyI3FT8T8eNbZvr
    Tg+X0QiRSOcEUn371AepN6idQpv988k8iia09/DxF12jUzBRMB0GA1UdDgQWBBQn
    9HyP4/+Z4/2H0qnQiaE7GimZYDAfBgNVHSMEGDAWgBQn9HyP4/+Z4/2H0qnQiaE7
    GimZYDAPBgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIGlvZbKxAj2u
    IFAHpGStUwoxd53X3Y8ZF20I5tjGAevDAiBQ3R2CB5xIhzbR6Uy0oqA0hQUfCkfE
    Vu/+GTVNQv+/7A==
    -----END CERTIFICATE-----
