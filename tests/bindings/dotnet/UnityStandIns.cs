// Stand-ins for the few parts of Unity that the package's scripts use, so that those compile and run without it.
using System;
using System.Collections.Generic;

namespace UnityEngine
{
#pragma warning disable CA1710, CA1716, CA1720 // The names are Unity's.
    public class Object { }

    public class ScriptableObject : Object
    {
        public static T CreateInstance<T>() where T : ScriptableObject => Activator.CreateInstance<T>();
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class SerializeField : Attribute { }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class HideInInspector : Attribute { }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class PreferBinarySerialization : Attribute { }
#pragma warning restore CA1710, CA1716, CA1720

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TextAreaAttribute : Attribute { }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }
}

namespace UnityEditor.AssetImporters
{
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class ScriptedImporterAttribute : Attribute
    {
        public ScriptedImporterAttribute(int version, string[] exts) { }
    }

    public abstract class ScriptedImporter
    {
        public abstract void OnImportAsset(AssetImportContext ctx);
    }

    /// <summary>Records what an importer does.</summary>
    public sealed class AssetImportContext
    {
        public string assetPath { get; internal set; } = "";

        internal Dictionary<string, UnityEngine.Object> Objects { get; } = new();
        internal UnityEngine.Object? MainObject { get; private set; }
        internal List<string> Dependencies { get; } = new();
        internal List<string> Errors { get; } = new();
        internal List<string> Warnings { get; } = new();

        public void AddObjectToAsset(string identifier, UnityEngine.Object added) => Objects.Add(identifier, added);
        public void SetMainObject(UnityEngine.Object main) => MainObject = main;
        public void DependsOnSourceAsset(string path) => Dependencies.Add(path);
        public void LogImportError(string message) => Errors.Add(message);
        public void LogImportWarning(string message) => Warnings.Add(message);
    }
}
