package parts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A lakehouse format keeps deleted and superseded files beside the live ones, and only its log tells them apart.
// No small Go library reads these logs with their deletion vectors, so such tables are refused.
var lakehouses = []struct{ name, log, export string }{
	{"a Delta Lake", "_delta_log", "in DuckDB: COPY (FROM delta_scan('%s')) TO 'live.parquet'"},
	{"an Iceberg", "metadata/*.metadata.json*", "in DuckDB: COPY (FROM iceberg_scan('%s')) TO 'live.parquet'"},
	{"a Hudi", ".hoodie", "in Spark: spark.read.format('hudi').load('%s').write.parquet('live')"},
	{"a Paimon", "snapshot/snapshot-[0-9]*", "in Spark: spark.read.format('paimon').load('%s').write.parquet('live')"},
}

// checkLive refuses files that lie anywhere within a lakehouse table.
func checkLive(files []string) error {
	checked := map[string]bool{}
	for _, file := range files {
		folder, err := filepath.EvalSymlinks(filepath.Dir(file))
		if err == nil {
			folder, err = filepath.Abs(folder)
		}
		if err != nil {
			return err
		}
		for ; !checked[folder]; folder = filepath.Dir(folder) {
			checked[folder] = true
			for _, format := range lakehouses {
				if logs, _ := fs.Glob(os.DirFS(folder), format.log); len(logs) > 0 { // the patterns are valid
					return fmt.Errorf("%s is %s table, whose files also hold deleted and superseded rows; export the live rows first, for example "+format.export,
						folder, format.name, folder)
				}
			}
		}
	}
	return nil
}
