# An image with the shelfsight package installed. Required.
image: ""
# An existing PersistentVolumeClaim that holds the photos and the catalogue. Required; mounted read-only.
claim: ""
# Folders on that volume.
photos: photos
catalog: catalog
schedule: "*/30 * * * *"
resources:
  requests: {cpu: "2", memory: 1Gi}
  limits: {memory: 3Gi}
