// Package handler implements the routes of api/order-api.yaml.
package handler

import (
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/vault"
)

// Handler implements orderapi.ServerInterface.
type Handler struct {
	cfg    config.API
	store  *orderstore.Store
	policy order.Policy
	views  orderview.Policy
	vault  *vault.Vault
}

// New returns a Handler that stores orders in store and encrypts receipt identities with identityVault.
func New(cfg config.API, store *orderstore.Store, policy order.Policy, identityVault *vault.Vault) *Handler {
	views := orderview.Policy{Now: cfg.Now, ContactMaskDelay: cfg.ContactMaskDelay}
	return &Handler{views: views, cfg: cfg, store: store, policy: policy, vault: identityVault}
}
