version: 1
openstack:
  groups:
    - name: a
      membrs: [alice] # did you mean "members"?
      prune: true
    - name: b
      members: # has nothing after it
    - name: c
      members: alice, bob # must be a list
    - name: d
      members:
        - {name: dave, until: 01/02/2027} # YYYY-MM-DD
        - {kind: Group, name: nowhere} # is not declared
        - {kind: Group, name: a}
        - {kind: Robot, name: r2} # the known ones are User, Group
        - erin
      absent: [erin] # has them absent
    - name: e
      create: true # needs a stated domain
      prune: perhaps # true or false
      ignore: ["svc-[a"] # is not a pattern
    - name: e # declared twice
    - name: f
      membersFrom: {file: full/hr.csv, column: user} # has no column "user"
gcp:
  parent: 123456789012
  project: shop-prod
  targets:
    - resource: {kind: Instanse, name: web-1} # did you mean "Instance"?
      tags: {env: prod}
    - resource: bucket/assets
      include: [disks] # only a Compute instance
      tags: {env: prod, 123456789012/env: dev} # has two values
    - resource: project/shop-prod # asks for nothing
    - name: Web_Nodes # RFC 1123
      select:
        kind: Instance
        labels: {} # would match every resource
        min: -1 # whole number
      require: [owner]
      require: [team] # is repeated
