package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// fillRealm writes players with a score, and a fifth as many listings, straight into a database that no server has open.
func fillRealm(ctx context.Context, driver, source string, players int) error {
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	// A realm's own IDs are above 2^41, so these are free.
	const numbers = `WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %d) `
	for _, insert := range []string{
		`INSERT INTO accounts SELECT id, 'device', 'device' || id, '', id, 0 FROM n`,
		`INSERT INTO players SELECT id, id, 'player' || id, 'player' || id, false, 0, 0 FROM n`,
		`INSERT INTO likenesses SELECT id, 'player' || id FROM n`,
	} {
		if _, err := db.ExecContext(ctx, fmt.Sprintf(numbers, players)+insert); err != nil {
			return err
		}
	}
	var rows [3][][]byte // owners, keys and values
	add := func(owner, key string, v abi.Value) {
		for i, column := range [][]byte{[]byte(owner), []byte(key), new(abi.Writer).Value(v).Done()} {
			rows[i] = append(rows[i], column)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	for id := 1; id <= players; id++ {
		add(fmt.Sprint("p:", id), "score\x00", abi.IntValue(random.Int64N(10_000_000)))
		if id%5 == 0 {
			lot := fmt.Sprintf(`{"item":"item%d","price":%d,"count":1,"seller":%d}`, random.IntN(50), random.IntN(100_000), id)
			add("s:world", fmt.Sprint("$kv\x00lot/", id), abi.StringValue(lot))
		}
	}
	if driver == "pgx" {
		_, err = db.ExecContext(ctx, `INSERT INTO state SELECT owner, sha256(key), key, value
FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) AS u (owner, key, value)`, rows[0], rows[1], rows[2])
		return err
	}
	return fillSQLite(ctx, db, rows)
}

func fillSQLite(ctx context.Context, db *sql.DB, rows [3][][]byte) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO state VALUES (?, ?, ?)`)
	for i := 0; i < len(rows[0]) && err == nil; i++ {
		_, err = insert.ExecContext(ctx, string(rows[0][i]), rows[1][i], rows[2][i])
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
