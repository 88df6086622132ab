apiVersion: v2
name: shelfsight
description: Names the products in a volume of shelf photos, on a schedule.
version: 0.1.0
appVersion: 0.1.0
