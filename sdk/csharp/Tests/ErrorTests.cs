using System.Net;
using System.Net.Sockets;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal sealed class ErrorTests(Rig rig)
{
    public Action[] All =>
    [
        AWrongPasswordATakenNameAndASecondLoginAreDistinct,
        AnOldBuildIsBadBuild,
        AServerThatIsNotThereIsUnreachable,
        AShutUdpPortIsUnreachable,
        AKickBringsItsReason,
        ASessionThatEndsInAnOutageSaysWhyAfterIt,
        AnOutageThatLastsTimesOutAndNamesWhatWasLost,
        BadCallsThrowAndQueueNothing,
    ];

    private void AWrongPasswordATakenNameAndASecondLoginAreDistinct()
    {
        string name = rig.NewName();
        Player first = With(Login.Register(name, "open sesame")).Joined();
        Equal(With(Login.Password(name, "open barley")).Ends()?.Kind, ErrorKind.BadCredentials);
        HotbayException? taken = With(Login.Register(name, "another one")).Ends();
        Equal((taken?.Kind, taken?.Code), (ErrorKind.LoginRefused, "name_taken"));
        Equal(With(Login.Password(name, "open sesame")).Joined().Client.PlayerId, first.Client.PlayerId);
        Equal(first.Ends()?.Kind, ErrorKind.Replaced);
        That(With(Login.Device(Guid.NewGuid().ToString())).Joined().Client.PlayerId != first.Client.PlayerId);
    }

    private void AnOldBuildIsBadBuild()
    {
        ClientOptions options = rig.Options();
        options.Build = 6;
        Equal(new Player(options).Ends()?.Kind, ErrorKind.BadBuild);
    }

    private void AServerThatIsNotThereIsUnreachable()
    {
        using var deaf = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        deaf.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        ClientOptions options = rig.Options();
        options.Url = $"http://{deaf.LocalEndPoint}";
        HotbayException? error = new Player(options).Ends();
        That(error?.Kind == ErrorKind.Unreachable && error.Message.Contains(options.Url));
    }

    private void AShutUdpPortIsUnreachable()
    {
        using var deaf = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        ClientOptions options = rig.Options();
        options.Via = _ => deaf.Client.LocalEndPoint!.ToString()!;
        var ada = new Player(options);
        ada.HurryUntil(() => ada.Client.State == ClientState.Closed);
        That(ada.Ends() is { Kind: ErrorKind.Unreachable } error && error.Message.Contains("UDP"));
    }

    private void AKickBringsItsReason()
    {
        Player ada = rig.Join();
        ada.Client.Send(Rig.Kick, "enough"u8);
        HotbayException? error = ada.Ends();
        Equal((error?.Kind, error?.Reason), (ErrorKind.Kicked, "enough"));
    }

    private void ASessionThatEndsInAnOutageSaysWhyAfterIt()
    {
        Player ada = rig.JoinByRelay(0);
        rig.Call("/down");
        ulong number = ada.Say("lost");
        With(Login.Guest(ada.Client.PlayerName)).Joined();
        ada.Client.NetworkChanged();
        rig.Call("/up");
        Equal(ada.Ends()?.Kind, ErrorKind.Replaced);
        Equal(ada.Refusals.Select(r => (r.Number, r.Code)).Single(), (number, RefusalCode.Leaving));
    }

    private void AnOutageThatLastsTimesOutAndNamesWhatWasLost()
    {
        ClientOptions options = rig.Options();
        string relay = rig.Call("/relay");
        (options.Via, options.ComebackWait) = (_ => relay, TimeSpan.Zero);
        Player ada = new Player(options).Joined();
        rig.Call("/down");
        ulong number = ada.Say("lost");
        ada.HurryUntil(() => ada.Client.State == ClientState.Closed);
        Equal(ada.Ends()?.Kind, ErrorKind.TimedOut);
        Equal(ada.Refusals.Select(r => (r.Number, r.Id, r.Code)).Single(), (number, Rig.Echo, RefusalCode.Leaving));

        // Otherwise the player would stand in the yard until the server gave up too, and leave during another test.
        Player again = With(Login.Guest(ada.Client.PlayerName)).Joined();
        Equal(again.RoundTrip(), 1);
    }

    private void BadCallsThrowAndQueueNothing()
    {
        Throws<ArgumentException>(() => new HotbayClient(new ClientOptions { Url = "127.0.0.1:7700", Login = Login.Guest("ada") }));
        Throws<ArgumentException>(() => new HotbayClient(new ClientOptions { Url = rig.Options().Url }));
        HotbayClient client = new Player(rig.Options()).Client;
        Throws<ArgumentException>(() => client.Send(Rig.Echo, new byte[HotbayClient.MaxPayload + 1]));
        Throws<ArgumentException>(() => client.Move(double.NaN, 1));
        Equal(client.UnacknowledgedBytes, 0);
        for (int i = 0; i < 63; i++)
        {
            client.Send(Rig.Echo, new byte[HotbayClient.MaxPayload]);
        }
        Throws<InvalidOperationException>(() => client.Send(Rig.Echo, new byte[HotbayClient.MaxPayload]));
        Equal(client.Stop(), 64UL);
    }

    private Player With(Login login)
    {
        ClientOptions options = rig.Options();
        options.Login = login;
        return new Player(options);
    }
}
