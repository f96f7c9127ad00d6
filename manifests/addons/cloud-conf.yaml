# The sections and keys of cloud.conf that the cloud controller or the CSI driver reads, as of 1.36.
# Both skip any other without a word, so capo-boot warns of it.

BlockStorage: [ignore-volume-az, ignore-volume-microversion, node-volume-attach-limit, rescan-on-resize]
LoadBalancer:
  [availability-zone, cascade-delete, container-store, create-monitor, default-tls-container-ref,
   enable-ingress-hostname, enabled, flavor-id, floating-network-id, floating-subnet, floating-subnet-id,
   floating-subnet-tags, ingress-hostname-suffix, internal-lb, lb-method, lb-provider, lb-version,
   manage-security-groups, max-shared-lb, member-subnet-id, monitor-delay, monitor-max-retries,
   monitor-max-retries-down, monitor-timeout, network-id, node-selector,
   provider-requires-serial-api-calls, subnet-id]
LoadBalancerClass:
  [floating-network-id, floating-subnet, floating-subnet-id, floating-subnet-tags, member-subnet-id,
   network-id, subnet-id]
Metadata: [request-timeout, search-order]
Networking: [address-sort-order, internal-network-name, ipv6-support-disabled, public-network-name]
Route: [router-id]
