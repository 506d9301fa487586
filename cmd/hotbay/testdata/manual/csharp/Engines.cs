// Stand-ins for the little that the manual's scripts use of Unity and Godot. They let the compiler check the scripts'
// use of Hotbay, and say nothing of their use of those engines.
#nullable enable

namespace UnityEngine
{
    public record Vector2(float x, float y);
    public record Vector3(float x, float y, float z);
    public class Transform { public Vector3? position; }
    public class GameObject { public Transform transform = new(); }
    public static class Application { public static bool runInBackground; }
    public static class Debug { public static extern void Log(object message); }

    public class MonoBehaviour
    {
        public static extern GameObject Instantiate(GameObject original);
        public static extern void Destroy(GameObject target);
    }

    public class Camera
    {
        public static Camera main = new();
        public extern Vector3 ScreenToWorldPoint(Vector2 pixel);
    }

    public static class Input
    {
        public static Vector2 mousePosition = new(0, 0);
        public static extern bool GetMouseButtonDown(int button);
    }
}

namespace UnityEngine.AI
{
    public record NavMeshTriangulation(Vector3[] vertices, int[] indices, int[] areas);
    public static class NavMesh { public static extern NavMeshTriangulation CalculateTriangulation(); }
}

namespace UnityEditor
{
    public class MenuItem : System.Attribute { public MenuItem(string path) { } }

    public static class EditorUtility
    {
        public static extern string SaveFilePanel(string title, string folder, string name, string ending);
    }
}

namespace Godot
{
    public class ExportAttribute : System.Attribute { }
    public class PackedScene { public extern T Instantiate<T>(); }
    public class InputEvent { }
    public class InputEventMouseButton : InputEvent { public bool Pressed; }
    public static class GD { public static extern void Print(string text); }

    public record Vector2(float X, float Y)
    {
        public static extern Vector2 operator *(Vector2 v, float by);
        public static extern Vector2 operator /(Vector2 v, float by);
    }

    public class Node2D
    {
        public Vector2? Position;
        public extern void AddChild(Node2D child);
        public extern void QueueFree();
        public extern Vector2 GetLocalMousePosition();
        public virtual void _Ready() { }
        public virtual void _Process(double delta) { }
        public virtual void _UnhandledInput(InputEvent input) { }
        public virtual void _ExitTree() { }
    }
}
