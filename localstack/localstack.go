// Package localstack embeds the files that configure LocalStack. docker-compose.yml mounts the same ones.
package localstack

import _ "embed"

var (
	// Requirements locks every Python package.
	//go:embed requirements.txt
	Requirements string

	// EnvFile holds LocalStack's variables, as a dotenv file.
	//go:embed localstack.env
	EnvFile string

	// LauncherScript starts LocalStack outside a container.
	//go:embed serve.py
	LauncherScript string

	// InitScript creates the queues and the topic.
	//go:embed create_queues.py
	InitScript []byte
)

// The region, account and names of the resources that InitScript creates.
const (
	Region           = "ap-northeast-2"
	accountID        = "000000000000"
	QueueName        = "order-events"
	ExampleQueueName = "order-events-example"
	TopicARN         = "arn:aws:sns:" + Region + ":" + accountID + ":order-events-external"
)

// BuildQueueURL returns the URL of the named queue on the LocalStack at endpoint.
func BuildQueueURL(endpoint, name string) string {
	return endpoint + "/queue/" + Region + "/" + accountID + "/" + name
}
