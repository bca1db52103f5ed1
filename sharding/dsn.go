package sharding

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// strictParameter matches a parameter on which the driver panics.
var strictParameter = regexp.MustCompile(`[?&]strict=[^/]*$`)

// passwordParameter matches a parameter that the driver would send as SET password, which the server executes or quotes
// in its error.
var passwordParameter = regexp.MustCompile(`(?i)[?&]password=[^/]*$`)

// parseDSNs returns the configuration of each DSN, or a configError. That error includes neither the DSN nor the
// driver's message, since both can contain a password.
func parseDSNs(dsns []string) ([]*mysql.Config, error) {
	for len(dsns) > 0 && strings.TrimSpace(dsns[len(dsns)-1]) == "" {
		dsns = dsns[:len(dsns)-1]
	}
	if len(dsns) == 0 {
		return nil, configErrorf("ORDER_SHARDS must name at least one shard")
	}
	var configs []*mysql.Config
	for index, dsn := range dsns {
		config, err := parseDSN(strings.TrimSpace(dsn))
		if err != nil {
			return nil, configErrorf("ORDER_SHARDS: the DSN of shard %d %w", index, err)
		}
		duplicateIndex := slices.IndexFunc(configs, func(c *mysql.Config) bool {
			return c.Addr == config.Addr && c.DBName == config.DBName
		})
		if duplicateIndex >= 0 {
			return nil, configErrorf("ORDER_SHARDS: shards %d and %d name the same database", duplicateIndex, index)
		}
		configs = append(configs, config)
	}
	return configs, nil
}

func parseDSN(dsn string) (*mysql.Config, error) {
	if strictParameter.MatchString(dsn) {
		return nil, errors.New("has the parameter strict, which the driver does not support")
	}
	if passwordParameter.MatchString(dsn) {
		return nil, errors.New("has its password as a parameter: write user:password@tcp(host:3306)/database")
	}
	config, err := mysql.ParseDSN(dsn)
	networks := []string{"tcp", "tcp4", "tcp6", "unix"}
	if err != nil || !slices.Contains(networks, config.Net) || strings.Contains(dsn, "://") {
		return nil, errors.New("must look like user:password@tcp(host:3306)/database?tls=true, " +
			"with no comma in it and only valid parameters")
	}
	if config.DBName == "" {
		return nil, errors.New("names no database after its slash")
	}
	return config, nil
}
