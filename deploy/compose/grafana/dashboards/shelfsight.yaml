apiVersion: 1
providers:
  - {name: shelfsight, type: file, options: {path: /dashboards}}
