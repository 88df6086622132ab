apiVersion: v2
name: shelfsight
description: Names every product that shelf cameras see, and tells the store what is missing, low or misplaced.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
