using System.Net;
using System.Net.Sockets;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

/// <summary>These play the sample game's battleground, one against one.</summary>
internal sealed class MirrorTests(Rig rig)
{
    private const ushort BattleJoin = 2200, BattleCancel = 2201;

    public Action[] All =>
    [
        PlayersGoToAMirrorAndComeHome,
        ATicketOutlastsAnOutageAndItsHandOverIsFollowed,
        APlayerWhoseTokensAreRefusedComesHomeByItsLoginToken,
        WhatWasSentOnTheWayToAMirrorThatNeverAnswersArrivesAtHome,
    ];

    private void PlayersGoToAMirrorAndComeHome()
    {
        Player ada = rig.Join(), bob = rig.JoinByRelay(0.2);
        Equal(ada.RoundTrip(), 1);
        long gold = ada.Self["gold"].Int;
        ada.Client.Send(BattleJoin);
        bob.Client.Send(BattleJoin);
        foreach (Player player in new[] { ada, bob })
        {
            player.Until(() => player.Client.World.Place!.Map == "battleground");
            Equal((player.Client.OnMirror, player.Self.Realm, player.Self.PlayerId), (true, "csharp", player.Client.PlayerId));
        }
        That(ada.Log.Contains("Travelling") && ada.Log.Contains("status matching"));
        Equal(ada.Say("first in this session"), 1UL);
        ada.RoundTrip();
        That(ada.Client.LoadMapAsync("battleground").GetAwaiter().GetResult().Zones.Any(zone => zone is { Kind: "base", Shape.Length: > 0, Width: > 0 }));

        bob.Client.Send(BattleCancel);
        foreach (Player player in new[] { bob, ada })
        {
            player.Until(() => player.Client.World.Place!.Scene == "yard");
            That(!player.Client.OnMirror && player.Log.Count(line => line == "joined yard") == 2);
        }
        ada.Until(() => ada.Self["gold"].Int > gold);
        Equal(ada.RoundTrip(), 2);
    }

    private void ATicketOutlastsAnOutageAndItsHandOverIsFollowed()
    {
        Player ada = rig.JoinByRelay(0), bob = rig.Join();
        ada.Client.Send(BattleJoin);
        ada.Until(() => ada.Log.Contains("status matching"));
        rig.Call("/down");
        bob.Client.Send(BattleJoin);
        bob.Until(() => bob.Log.Contains("status matching"));
        rig.Call("/up");
        ada.Client.NetworkChanged();
        ada.Until(() => ada.Client.World.Place!.Map == "battleground");
        bob.Until(() => bob.Client.World.Place!.Map == "battleground");
        Equal(ada.RoundTrip(), 1);
    }

    private void APlayerWhoseTokensAreRefusedComesHomeByItsLoginToken()
    {
        using var tokens = new TokenRefuser();
        ClientOptions options = rig.Options();
        (options.Login, options.HttpHandler) = (Login.Register(rig.NewName(), "open sesame"), tokens);
        Player ada = new Player(options).Joined(), bob = rig.Join();
        ulong id = ada.Client.PlayerId;
        ada.Client.Send(BattleJoin);
        bob.Client.Send(BattleJoin);
        ada.Until(() => ada.Log.Count(line => line == "joined yard") == 2);
        Equal((tokens.Refused, ada.Client.PlayerId, ada.Client.OnMirror, ada.RoundTrip()), (2, id, false, 1));
    }

    private void WhatWasSentOnTheWayToAMirrorThatNeverAnswersArrivesAtHome()
    {
        using var deaf = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        using var tokens = new TokenSwapper(rig);
        int sessions = 0;
        ClientOptions options = rig.Options();
        (options.HttpHandler, options.Via) = (tokens, address => ++sessions == 2 ? deaf.Client.LocalEndPoint!.ToString()! : address);
        Player ada = new Player(options).Joined(), bob = rig.Join();
        ada.Client.Send(BattleJoin);
        bob.Client.Send(BattleJoin);
        ada.Until(() => deaf.Available > 0);
        Equal(ada.Say("on the way"), 1UL);
        ada.HurryUntil(() => !ada.Client.OnMirror);
        ada.Until(() => ada.Echoes.Count + ada.Refusals.Count > 0);
        Equal((ada.Refusals.Count, ada.Echoes.FirstOrDefault()), (0, "1 on the way"));
    }

    private static async Task<bool> IsHandover(HttpRequestMessage request) =>
        request.Content != null && !JsonTree.Parse(await request.Content.ReadAsStringAsync())["handover"].IsNull;

    /// <summary>Logs in a new guest in place of each token, which spares the wait for the realm to give the player up.</summary>
    private sealed class TokenSwapper(Rig rig) : DelegatingHandler(new HttpClientHandler())
    {
        protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancel)
        {
            if (await IsHandover(request))
            {
                request.Content = new StringContent($$"""{"build": 7, "guest": "{{rig.NewName()}}"}""");
            }
            return await base.SendAsync(request, cancel);
        }
    }

    private sealed class TokenRefuser() : DelegatingHandler(new HttpClientHandler())
    {
        public int Refused { get; private set; }

        protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancel)
        {
            if (!await IsHandover(request))
            {
                return await base.SendAsync(request, cancel);
            }
            Refused++;
            return new HttpResponseMessage(HttpStatusCode.Unauthorized) { Content = new StringContent("""{"code": "bad_credentials"}""") };
        }
    }
}
