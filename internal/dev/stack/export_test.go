package stack

// The values that docker-compose.yml must match.
var (
	TraefikVersion       = traefikVersion
	CondaPackages        = condaPackages
	MySQLTuningFlags     = mysqlTuningFlags
	MongoTuningFlags     = mongoTuningFlags
	MongoReplicaSetFlags = mongoReplicaSetFlags
)

// BuildSandboxEnviron returns the environment of the sandbox process.
func (s *Stack) BuildSandboxEnviron() []string { return s.describeProviders()[0].env }

// Create stores a new stack without starting it.
func (s *Stack) Create() error { return s.createStack() }
