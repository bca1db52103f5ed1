package stack

import (
	"crypto/rand"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/caarlos0/env/v11"
)

// secrets maps variable names to the secret values that are generated once for each stack.
type secrets map[string]string

// mysqlPasswordVariable is not passed to the services: they receive the password inside ORDER_SHARDS.
const mysqlPasswordVariable = "MYSQL_PASSWORD"

// GenerateSecrets returns new secrets for the Docker Compose stack, as NAME=value pairs.
func GenerateSecrets() []string { return formatEnviron(generateSecretValues()) }

// SplitSecrets returns the generated secrets in environ as NAME=value pairs, by the Docker Compose service that uses
// them. The shards share the entry "mysql". A service that reads ORDER_SHARDS gets the password for its DSNs.
func SplitSecrets(environ []string) map[string][]string {
	values, generatedValues := env.ToMap(environ), generateSecretValues()
	maps.DeleteFunc(values, func(name, _ string) bool { return generatedValues[name] == "" })
	passwordPair := mysqlPasswordVariable + "=" + values[mysqlPasswordVariable]
	secretsByService := map[string][]string{"mysql": {passwordPair}}
	for service, readVariables := range variablesByProcess {
		secretsByService[service] = FilterEnviron(service, formatEnviron(values))
		if slices.Contains(readVariables, "ORDER_SHARDS") {
			secretsByService[service] = append(secretsByService[service], passwordPair)
		}
	}
	return secretsByService
}

func generateSecretValues() secrets {
	return secrets{
		mysqlPasswordVariable:     rand.Text(),
		"ORDER_JWT_SECRET":        rand.Text() + rand.Text(),
		"ORDER_IDENTITY_KEY":      generateKey(),
		"ORDER_PAYMENTS_KEY":      "test_sk_" + rand.Text(),
		"ORDER_RECEIPTS_KEY":      "test_sk_" + rand.Text(),
		"ORDER_BENEFITS_KEY":      rand.Text(),
		"ORDER_DELIVERY_KEY":      rand.Text(),
		"ORDER_NOTIFICATIONS_KEY": "whsec_" + generateKey(),
	}
}

func generateKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}
