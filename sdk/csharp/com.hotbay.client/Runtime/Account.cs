using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Hotbay.Net;

namespace Hotbay
{
    /// <summary>
    /// The calls about the account of a client that has logged in. They need no <see cref="HotbayClient.Poll"/>, outlive the client,
    /// and fail with a <see cref="HotbayException"/>. A current password is needed only if the account has one.
    /// </summary>
    public sealed class Account
    {
        private readonly Realm _realm;
        private readonly HttpMessageHandler? _handler;

        internal Account(Realm realm, HttpMessageHandler? handler) => (_realm, _handler) = (realm, handler);

        /// <summary>Lists the credentials and the players.</summary>
        public Task<AccountInfo> ShowAsync() => Change("show", new JsonTree());

        /// <summary>Adds a way to log in: <see cref="Login.Password"/>, <see cref="Login.Device"/> or <see cref="Login.Jwt"/>. A guest becomes an account by that.</summary>
        public Task<AccountInfo> LinkAsync(Login credential, string currentPassword = "") => Change("link", credential.ToRequest(first: false), currentPassword);

        /// <summary>Removes a credential by its ID.</summary>
        public Task<AccountInfo> UnlinkAsync(string credential, string currentPassword = "") => Change("unlink", new JsonTree { ["credential"] = credential }, currentPassword);

        /// <summary>Also revokes the login tokens of all other clients.</summary>
        public Task<AccountInfo> ChangePasswordAsync(string currentPassword, string password) => Change("password", new JsonTree { ["password"] = password }, currentPassword);

        /// <summary>Gives the player another name, under which the client then comes back.</summary>
        public Task<AccountInfo> RenameAsync(string name) => Change("rename", new JsonTree { ["name"] = name });

        /// <summary>All that the realm keeps of the account.</summary>
        public Task<JsonTree> ExportAsync() => Ask("export", new JsonTree(), "", export => export);

        /// <summary>Revokes the client's login token, or all those of the account. The client must still be closed.</summary>
        public Task LogOutAsync(bool everywhere = false) => Ask("logout", new JsonTree { ["everywhere"] = everywhere }, "", _ => _realm.LoginToken = "");

        /// <summary>Deletes the account with all its players, for good. The session then ends.</summary>
        public Task DeleteAsync(string currentPassword = "") => Ask("delete", new JsonTree(), currentPassword, _ => _realm.LoginToken = "");

        private Task<AccountInfo> Change(string action, JsonTree request, string currentPassword = "") =>
            Ask(action, request, currentPassword, account => new AccountInfo(account));

        private Task<T> Ask<T>(string action, JsonTree request, string currentPassword, Func<JsonTree, T> read)
        {
            (request["login_token"], request["current_password"]) = (_realm.LoginToken, currentPassword);
            return Task.Run(async () =>
            {
                // The client's own is disposed of when the session ends, as it may before a deletion's answer has come.
                using var web = new WebApi(_handler);
                return await _realm.AtAny(url => _realm.Post(web, url, "account/" + action, request, WebApi.RequestMs, read)).ConfigureAwait(false);
            });
        }
    }

    /// <summary>A player's ways to log in, and the players that share them.</summary>
    public sealed class AccountInfo
    {
        internal AccountInfo(JsonTree json)
        {
            (Id, IsGuest) = (json["id"].AsUInt64(), json["guest"].AsBool());
            Credentials = json["credentials"].Items.Select(each => (each["id"].AsText(), each["kind"].AsText(), each["name"].AsText())).ToArray();
            Players = json["players"].Items.Select(each => (each["id"].AsUInt64(), each["name"].AsText())).ToArray();
        }

        /// <summary>The account's ID.</summary>
        public ulong Id { get; }

        /// <summary>Whether anyone who gives its name can play it.</summary>
        public bool IsGuest { get; }

        /// <summary>A kind is guest, password, device, jwt, or "jwt:" and an issuer. A name is the one to log in with, or a token's subject.</summary>
        public IReadOnlyList<(string Id, string Kind, string Name)> Credentials { get; }

        /// <summary>Its players.</summary>
        public IReadOnlyList<(ulong Id, string Name)> Players { get; }
    }
}
