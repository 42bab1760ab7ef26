package parts

import (
	"context"
	"fmt"

	"github.com/dopag/dopag/internal/storage"
)

// A lakehouse format keeps deleted, superseded and uncommitted files beside the live ones, and only its log tells them apart.
// No small Go library reads these logs with their deletion vectors, so such tables are refused.
var lakehouses = []struct{ name, log, export string }{
	{"a Delta Lake table", "_delta_log", "in DuckDB: COPY (FROM delta_scan('%s')) TO 'live.parquet'"},
	{"an Iceberg table", "metadata/*.metadata.json*", "in DuckDB: COPY (FROM iceberg_scan('%s')) TO 'live.parquet'"},
	{"a Hudi table", ".hoodie", "in Spark: spark.read.format('hudi').load('%s').write.parquet('live')"},
	{"a Paimon table", "snapshot/snapshot-[0-9]*", "in Spark: spark.read.format('paimon').load('%s').write.parquet('live')"},
	{"the output of a Spark stream", "_spark_metadata", "in Spark: spark.read.load('%s').write.parquet('live')"},
}

// checkLive refuses files that lie anywhere within a lakehouse table.
func checkLive(ctx context.Context, found storage.Found, files []storage.File) error {
	checked := map[string]bool{}
	for _, file := range files {
		folder, err := storage.Real(storage.Dir(file.Path))
		if err != nil {
			return err
		}
		for ; !checked[folder]; folder = storage.Dir(folder) {
			checked[folder] = true
			for _, format := range lakehouses {
				switch logged, err := found.Holds(ctx, folder, format.log); {
				case err != nil:
					return err
				case logged:
					return fmt.Errorf("%s is %s, whose files may hold rows that were deleted, superseded or never committed; export the live rows first, for example "+format.export,
						folder, format.name, folder)
				}
			}
		}
	}
	return nil
}
