using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

/// <summary>Most of these play on the rig's spare server, which has room for two.</summary>
internal sealed class ComebackTests(Rig rig)
{
    public Action[] All =>
    [
        AClientPlaysAgainAfterARestart,
        AServerThatHangsIsLeftForAnotherBeforeTheRequestTimesOut,
        ALoginByTokenSoonGivesUpAPausedNode,
        AComebackThatTakesTooLongEndsWithItsCause,
        ALoginWaitsInTheQueueOnlyIfItIsAskedTo,
        AGuestBecomesAnAccountWhichIsChanged,
        AChangedMapIsFetchedAgain,
        AClientJumpsOffABridgeWhoseMeshIsThenChanged,
    ];

    private ClientOptions Spare() => new() { Url = rig.Call("/spare"), Login = Login.Guest(rig.NewName()) };

    private void AClientPlaysAgainAfterARestart()
    {
        Player ada = new Player(Spare()).Joined();
        ulong id = ada.Client.PlayerId;
        ada.RoundTrip();
        foreach (string end in new[] { "/stop", "/kill" })
        {
            ada.Log.Clear();
            ada.Await(Task.Run(() => rig.Call(end) + rig.Call("/start")));
            var watch = Stopwatch.StartNew();
            ada.Until(() => ada.Log.Contains("joined yard"));
            That(ada.RoundTrip() > 1 && ada.Client.PlayerId == id);
            Console.WriteLine($"     {end}: playing {watch.Elapsed.TotalSeconds:F1} s after the server's return");
        }
    }

    private void AServerThatHangsIsLeftForAnotherBeforeTheRequestTimesOut()
    {
        ClientOptions options = rig.Options();
        (options.Url, options.OtherUrls) = (rig.Call("/paused"), [options.Url]);
        var watch = Stopwatch.StartNew();
        Player ada = new Player(options).Joined();
        That(ada.Await(ada.Client.Account.ShowAsync()).IsGuest);
        That(watch.ElapsedMilliseconds < Net.WebApi.RequestMs);
    }

    private void ALoginByTokenSoonGivesUpAPausedNode()
    {
        var options = new ClientOptions { Url = rig.Call("/paused"), Login = Login.Token("lasting") };
        var watch = Stopwatch.StartNew();
        That(new Player(options).Ends()?.Kind == ErrorKind.Unreachable);
        That(watch.ElapsedMilliseconds < Net.WebApi.RequestMs);
    }

    private void AComebackThatTakesTooLongEndsWithItsCause()
    {
        ClientOptions options = Spare();
        options.ComebackWait = TimeSpan.FromSeconds(1);
        Player ada = new Player(options).Joined();
        rig.Call("/stop");
        HotbayException? error = ada.Ends();
        rig.Call("/start");
        That(error?.Kind == ErrorKind.Shutdown && ada.Log.Contains("Travelling"));

        using var deaf = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        deaf.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        var next = new ClientOptions { Url = $"http://{deaf.LocalEndPoint}", OtherUrls = [options.Url], Login = Login.Token(ada.Client.LoginToken) };
        Equal(new Player(next).Joined().Client.PlayerId, ada.Client.PlayerId);
    }

    private void ALoginWaitsInTheQueueOnlyIfItIsAskedTo()
    {
        Player ada = new Player(Spare()).Joined();
        new Player(Spare()).Joined();
        ClientOptions options = Spare();
        HotbayException? full = new Player(options).Ends();
        Equal((full?.Code, full?.QueuePlace), ("full", 1));

        options.WaitInQueue = true;
        var cy = new Player(options);
        int place = 0;
        cy.Client.Queued += at => place = at;
        cy.Until(() => place == 1);
        ada.Client.Close();
        Equal(cy.Joined().RoundTrip(), 1);
    }

    private void AGuestBecomesAnAccountWhichIsChanged()
    {
        Player ada = rig.Join();
        (Account account, ulong id, string name) = (ada.Client.Account, ada.Client.PlayerId, rig.NewName());
        ada.RoundTrip();
        That(ada.Await(account.ShowAsync()).IsGuest);
        That(!ada.Await(account.LinkAsync(Login.Password(name, "open sesame"))).IsGuest);
        ada.Until(() => ada.Client.World.Self?.Name == name);
        Equal((ada.RoundTrip(), ada.Client.PlayerId), (2, id));

        Throws<HotbayException>(() => ada.Await(account.ChangePasswordAsync("open barley", "open wheat")));
        ada.Await(account.ChangePasswordAsync("open sesame", "open wheat"));
        string device = ada.Await(account.LinkAsync(Login.Device(Guid.NewGuid().ToString()), "open wheat")).Credentials.Single(c => c.Kind == "device").Id;
        Equal(ada.Await(account.UnlinkAsync(device, "open wheat")).Credentials.Single().Name, name);
        Equal(ada.Await(account.RenameAsync(name + "x")).Players.Single(), (id, name + "x"));
        ada.Until(() => ada.Client.World.Self?.Name == name + "x");

        ClientOptions options = rig.Options();
        options.Login = Login.Token(ada.Client.LoginToken);
        account.LogOutAsync().GetAwaiter().GetResult();
        Equal((new Player(options).Ends()?.Kind, ada.Client.LoginToken), (ErrorKind.BadCredentials, ""));
    }

    private void AChangedMapIsFetchedAgain()
    {
        var ada = new Player(Spare());
        GameMap? map = null;
        ada.Client.MapLoaded += loaded => map = loaded;
        ada.Until(() => map != null);
        That(!map!.IsBlocked(0, 0));
        rig.Call("/wall");
        ada.Until(() => map.IsBlocked(0, 0) && ada.Client.World.Predicting);
        That(ada.Log.Contains("refreshed yard") && ada.Await(ada.Client.LoadMapAsync("yard")).IsBlocked(0, 0));
    }

    private void AClientJumpsOffABridgeWhoseMeshIsThenChanged()
    {
        var ada = new Player(new ClientOptions { Url = rig.Call("/bridge"), Login = Login.Guest(rig.NewName()) });
        GameMap? map = null;
        ada.Client.MapLoaded += loaded => map = loaded;
        bool IsAt(float y, float height) => Math.Abs(ada.Self.Pose.Y - y) + Math.Abs(ada.Self.Pose.Height - height) < 0.05;
        ada.Until(() => map?.Links.Count > 0);
        ada.Client.Move(0, -11, 4);
        ada.Until(() => IsAt(-11, 4));
        ada.Client.Move(0, -5, 0);
        ada.Until(() => ada.Self.Pose is { Link: 1, Height: > 0.1f and < 3.9f });
        ada.Until(() => IsAt(-5, 0));
        rig.Call("/flatten");
        ada.Until(() => map!.Links.Count == 0 && ada.Client.World.Predicting && ada.Self.Pose.Height == 9);
        ada.Client.Move(15, 15);
        ada.Until(() => IsAt(15, 9));
    }
}
