version: 1
openstack:
  domain: Default
  absent: [mallory]
  groups:
    - name: platform
      members:
        - alice
        - {name: carol, domain: partners, until: 2999-12-31}
        - {name: dave, until: 2025-12-31}
      ignore: ["svc-*"]
    - name: sre
      members: [bob]
    - name: on-call
      create: true
      description: Carries the pager
      members: [{kind: Group, name: sre}]
gcp:
  parent: "123456789012"
  project: shop-prod
  targets:
    - resource: {kind: Instance, name: web-1, location: us-central1-a}
      tags: {owner: platform}
    - name: web
      select: {kind: Instance, labels: {app: web}, min: 2}
      tags: {env: prod}
      require: [cost-center]
    - resource: //storage.googleapis.com/projects/_/buckets/shop-assets
      absent: [legacy]
