# The keys that every-key-public rules out.
kubernetesVersion: 1.34.3
machineImageId: 11111111-aaaa-4bbb-8ccc-000000000001
cloudCredentialsSecretName: project-login
osDistro: flatcar
authWebhook: k8s-keystone-auth

controlPlaneEndpoint: {host: 10.21.0.10, port: 6443}
apiServer:
  associateFloatingIP: false
  fixedIP: 10.21.0.10
clusterNetworking:
  disableExternalNetwork: true
  manageSecurityGroups: false
  internalNetwork:
    networkFilter: {name: vlan-210, tags: "routed,k8s"}
    subnetFilter: {cidr: 10.21.0.0/24}

trustedCAs:
  harbor: |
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
registryMirrors:
  docker.io:
    - {url: "https://cache.example.org", capabilities: [pull], skipVerify: true, overridePath: false}
etcd:
  encryption: {enabled: true}

controlPlane:
  machineCount: 1
  machineFlavor: c2.r4
  machineImageId: 11111111-aaaa-4bbb-8ccc-000000000002
  machineConfigDrive: true
  omitFailureDomain: true
  machineNetworking: &ports
    ports:
      - {}
      - network: {name: storage}
        vnicType: direct
  healthCheck: {enabled: false}

nodeGroups:
  - name: edge
    machineCount: 1
    machineFlavor: c4.r8
    machineConfigDrive: true
    machineNetworking: *ports
    rolloutStrategy: {type: OnDelete}
  - name: spare
    machineCount: 0
    machineFlavor: c4.r8
    machineImageId: 11111111-aaaa-4bbb-8ccc-000000000003
    additionalBlockDevices:
      scratch: {size: 20, type: Local}
