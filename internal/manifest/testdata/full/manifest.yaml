version: 1
openstack:
  cloud: prod
  domain: Default
  absent: [mallory]
  groups:
    - name: platform
      members:
        - alice
        - 007
        - zoë
        - {name: carol, domain: partners}
        - {id: 3f2a9c0e5b7d4e1f8a6b2c3d4e5f6a7b, name: frank}
        - {name: dave, until: 2027-01-31}
        - {kind: Group, name: sre}
      absent: [erin]
      ignore: ["svc-*"]
    - name: sre
      create: true
      description: On call
      members: [bob, no]
    - name: support
      membersFrom: {file: hr.csv, column: login, where: {team: support}}
      missingUsers: warn
      prune: false
    - {name: staff, domain: corp-ldap, readOnly: true, members: []}
    - {id: 9d1e, name: auditors}
gcp:
  parent: 123456789012
  project: shop-prod
  tags: {cost-center: retail}
  targets:
    - resource: {kind: Instance, name: web-1, location: us-central1-a}
      tags: {env: prod, shop-prod/release: 1.10}
      include: [disks]
    - resource: //storage.googleapis.com/projects/_/buckets/shop-assets
      tags: [{parentID: "42", key: env, value: prod}, tagValues/7]
      absent: [legacy]
      prune: true
    - name: shop-nodes
      select: {kind: Instance, labels: {capg-cluster-shop: owned}, min: 3}
      tags: {env: prod}
    - select: {kind: Bucket, under: folders/42}
      require: [owner]
