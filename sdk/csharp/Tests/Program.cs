using Hotbay.Tests;

// Hotbay.Tests PROTOCOL.md [RIG_URL [WORD]]. The rig is engine/csharp_test.go; without one, only the tests that need no server run.
if (args.Length == 0)
{
    Console.Error.WriteLine("usage: Hotbay.Tests docs/protocol.md [RIG_URL [part of a test's name]]");
    return 2;
}

var tests = new List<Action>([.. new VectorTests(args[0]).All, .. new MotionTests(args[0]).All, .. new MeshTests(args[0]).All]);
tests.AddRange([.. CipherTests.All, .. KcpTests.All, .. ParserTests.All, .. GroupTests.All, .. PackageTests.All]);
if (args.Length > 1)
{
    var rig = new Rig(args[1]);
    tests.AddRange([.. new PlayTests(rig).All, .. new ActionTests(rig).All]);
    tests.AddRange([.. new NetworkTests(rig).All, .. new ErrorTests(rig).All, .. new MirrorTests(rig).All, .. new ComebackTests(rig).All]);
}

int passed = 0, failed = 0;
foreach (Action test in tests.Where(test => args.Length < 3 || test.Method.Name.Contains(args[2])))
{
    var watch = System.Diagnostics.Stopwatch.StartNew();
    try
    {
        test();
        passed++;
        Console.WriteLine($"ok   {test.Method.Name} ({watch.Elapsed.TotalSeconds:F1} s)");
    }
    catch (Exception e)
    {
        failed++;
        Console.WriteLine($"FAIL {test.Method.Name}: {e}");
    }
    finally
    {
        Player.DisposeAll();
    }
}
Console.WriteLine($"{passed} passed, {failed} failed");
return failed == 0 && passed > 0 ? 0 : 1;
