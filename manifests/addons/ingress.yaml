# Ingress controllers. Each asks the cloud controller for a load balancer.

- name: ingress-nginx
  key: ingress.nginx
  optIn: [ingress, ingress.nginx]
  excludes: traefik
  after: [kube-prometheus-stack]
  namespace: ingress-nginx
  chart: {repo: https://kubernetes.github.io/ingress-nginx, name: ingress-nginx, version: 4.15.1}
  valuesWith:
    kube-prometheus-stack:
      controller:
        metrics: {enabled: true, serviceMonitor: {enabled: true}}
  tolerations: [controller.tolerations, controller.admissionWebhooks.patch.tolerations]

- name: traefik
  key: ingress.traefik
  optIn: [ingress]
  after: [kube-prometheus-stack]
  namespace: traefik
  chart: {repo: https://traefik.github.io/charts, name: traefik, version: 40.1.0}
  valuesWith:
    kube-prometheus-stack:
      metrics:
        prometheus: {service: {enabled: true}, serviceMonitor: {enabled: true}}
  tolerations: [tolerations]
