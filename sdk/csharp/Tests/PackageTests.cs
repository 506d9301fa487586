using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal static class PackageTests
{
    public static Action[] All => [TheLibraryUsesNoReflectionAndNoPackage, EveryFileOfTheUnityPackageHasAMetaFile, UnityAndNuGetHaveOneVersion];

    private static void TheLibraryUsesNoReflectionAndNoPackage()
    {
        using var file = new PEReader(File.OpenRead(typeof(HotbayClient).Assembly.Location));
        MetadataReader library = file.GetMetadataReader();
        string[] barred = ["System.Reflection.", "System.Linq.Expressions.", "System.Activator", "System.Type", "System.Dynamic.", "Microsoft.CSharp."];
        foreach (TypeReference type in library.TypeReferences.Select(library.GetTypeReference))
        {
            string name = $"{library.GetString(type.Namespace)}.{library.GetString(type.Name)}";

            // The compiler names System.Type in the attribute of an async method; only typeof can make one at run time.
            That(name.EndsWith("Attribute") || name == "System.Type" || !barred.Any(name.StartsWith), $"{name} is not used");
        }
        That(!library.MemberReferences.Any(member => library.GetString(library.GetMemberReference(member).Name) is "GetType" or "GetTypeFromHandle"));
        That(library.AssemblyReferences.Select(a => library.GetString(library.GetAssemblyReference(a).Name)).All(a => a == "netstandard" || a.StartsWith("System.")));
    }

    // Unity ignores a file without one in a package that it cannot write to, such as one from git.
    private static void EveryFileOfTheUnityPackageHasAMetaFile()
    {
        string[] all = Directory.GetFileSystemEntries(Package(), "*", SearchOption.AllDirectories), metas = [.. all.Where(path => path.EndsWith(".meta"))];
        Equal(string.Join(' ', all.Except(metas).Select(path => path + ".meta").Except(metas)), "", "what is missing (copy another, with a new guid)");
        Equal(string.Join(' ', metas.Where(meta => !all.Contains(meta[..^5]))), "", "what is left over");
        Equal(metas.Select(meta => File.ReadLines(meta).Single(line => line.StartsWith("guid: "))).Distinct().Count(), metas.Length);
    }

    private static void UnityAndNuGetHaveOneVersion() => Equal(
        JsonTree.Parse(File.ReadAllText(Path.Combine(Package(), "package.json")))["version"].AsText(), typeof(HotbayClient).Assembly.GetName().Version!.ToString(3));

    private static string Package([CallerFilePath] string here = "") => Path.GetFullPath(Path.Combine(here, "../../com.hotbay.client"));
}
