package main

import "github.com/hotbay-engine/hotbay/sdk"

// directoryPrefix starts the keys in which Hotbay 1.0's sample game kept every player's name.
const directoryPrefix = "names/"

// upgrade deletes those keys. A game that has never run the module "directory" can do without this file.
func upgrade(m *sdk.Module) {
	m.OnStart(func(tx *sdk.Tx) error {
		if tx.Store().Has(directoryPrefix + "round") {
			tx.StartJob(sdk.Job{Name: "directory", Prefix: directoryPrefix, Batch: 500})
		}
		return nil
	})
	m.OnJob("directory", func(tx *sdk.Tx, item sdk.Item) error {
		tx.Store().Delete(item.Key)
		return nil
	}, nil)
}
