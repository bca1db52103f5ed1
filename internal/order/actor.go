package order

// Role is the kind of an actor, which determines its permissions.
type Role string

// The roles. RoleSystem is the saga and the timers; it is not in Roles.
const (
	RoleCheckout   Role = "checkout"
	RoleCustomer   Role = "customer"
	RoleShop       Role = "shop"
	RoleDelivery   Role = "delivery"
	RoleDispatcher Role = "dispatcher"
	RoleReader     Role = "reader"
	RoleSupport    Role = "support"
	RoleSystem     Role = "system"
)

// Roles lists the roles that an authenticated actor may have.
var Roles = []Role{RoleCheckout, RoleCustomer, RoleShop, RoleDelivery, RoleDispatcher, RoleReader, RoleSupport}

// Actor is the principal that issues a command or reads an order.
type Actor struct {
	Role Role
	ID   string
}

// System is the actor of the changes that timers and provider results cause.
var System = Actor{Role: RoleSystem}
