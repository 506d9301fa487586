package backup

var ReadManifest = readManifest
