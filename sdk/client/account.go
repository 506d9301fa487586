package client

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxExportBytes leaves room for an account of large players.
const maxExportBytes = 1 << 30

// Account describes the player's account. Like the calls below, it fails with a *protocol.LoginError if it is refused.
func (c *Client) Account(ctx context.Context) (protocol.Account, error) {
	return c.changeAccount(ctx, protocol.AccountShow, protocol.AccountRequest{})
}

// Link adds the request's Name and Password, Device or JWT as a way to log in. It turns a guest into an account.
func (c *Client) Link(ctx context.Context, r protocol.AccountRequest) (protocol.Account, error) {
	return c.changeAccount(ctx, protocol.AccountLink, r)
}

// Unlink removes a credential by its ID. currentPassword is empty for an account that has none.
func (c *Client) Unlink(ctx context.Context, credential, currentPassword string) (protocol.Account, error) {
	return c.changeAccount(ctx, protocol.AccountUnlink, protocol.AccountRequest{Credential: credential, CurrentPassword: currentPassword})
}

// ChangePassword also revokes the login tokens of all other clients.
func (c *Client) ChangePassword(ctx context.Context, current, next string) (protocol.Account, error) {
	return c.changeAccount(ctx, protocol.AccountPassword, protocol.AccountRequest{CurrentPassword: current, Password: next})
}

// Rename gives the player another name, under which the client then comes back.
func (c *Client) Rename(ctx context.Context, name string) (protocol.Account, error) {
	return c.changeAccount(ctx, protocol.AccountRename, protocol.AccountRequest{Name: name})
}

// ExportAccount is all that the realm keeps of the account, as JSON.
func (c *Client) ExportAccount(ctx context.Context) (export json.RawMessage, err error) {
	err = c.askAccount(ctx, protocol.AccountExport, protocol.AccountRequest{}, &export)
	return export, err
}

// LogOut revokes the client's login token, or all those of the account. The caller must still Close the client.
func (c *Client) LogOut(ctx context.Context, everywhere bool) error {
	return c.askAccount(ctx, protocol.AccountLogout, protocol.AccountRequest{Everywhere: everywhere}, &struct{}{})
}

// DeleteAccount deletes the account with all its players, for good. The session then ends.
func (c *Client) DeleteAccount(ctx context.Context, currentPassword string) error {
	return c.askAccount(ctx, protocol.AccountDelete, protocol.AccountRequest{CurrentPassword: currentPassword}, &struct{}{})
}

func (c *Client) changeAccount(ctx context.Context, action string, r protocol.AccountRequest) (protocol.Account, error) {
	var account protocol.Account
	err := c.askAccount(ctx, action, r, &account)
	return account, err
}

func (c *Client) askAccount(ctx context.Context, action string, r protocol.AccountRequest, answer any) (err error) {
	r.LoginToken = c.LoginToken()
	for _, address := range c.homes() {
		if err = c.post(ctx, address, "account/"+action, r, answer, maxExportBytes); !errors.Is(err, ErrUnreachable) {
			break
		}
	}
	return err
}
