import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const FONTS =
  'Inter, system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif';

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: { light: 8, dark: 7 },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  fontFamily: FONTS,
  headings: {
    fontFamily: FONTS,
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.4rem", lineHeight: "1.3" }, h2: { fontSize: "1rem", lineHeight: "1.4" } },
  },
  colors: {
    dark: [
      "#dde1ea",
      "#bcc2d0",
      "#9aa2b4",
      "#6f778a",
      "#343a49",
      "#292e3b",
      "#212530",
      "#191c25",
      "#13151c",
      "#0e1015",
    ],
  },
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "description", "error"] } },
    Modal: { defaultProps: { transitionProps: { duration: 0 }, radius: "md", padding: "lg" } },
  },
});

export const colorVariables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  // Mantine's own grays are too faint to meet WCAG's contrast, and filters are labelled by their placeholders.
  light: {
    "--mantine-color-dimmed": "#5c6574",
    "--mantine-color-placeholder": "#6f7786",
    "--mantine-color-gray-light": "#ebedf2",
    "--canvas": "#f6f7f9",
    "--line": "#e3e6eb",
  },
  dark: {
    "--mantine-color-placeholder": "#8b93a5",
    "--mantine-color-gray-light": colors.dark[5],
    "--canvas": colors.dark[8],
    "--line": colors.dark[5],
  },
});
