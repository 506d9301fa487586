package store

// restoreMark is in the data folder while its files are being exchanged.
const restoreMark = "realm.restoring"
