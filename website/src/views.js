/** The pages in the top bar, in a beginner's order. Each is in the directory of its name. */
export const VIEWS = [
  { name: "course", title: "Course" },
  { name: "lesson", title: "Lesson" },
  { name: "playground", title: "Playground" },
];
